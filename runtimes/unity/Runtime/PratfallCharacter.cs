using System;
using UnityEngine;

namespace Pratfall
{
    /// <summary>A character that falls as a ragdoll and gets up again. The importer sets it up.</summary>
    [AddComponentMenu("")]
    [DisallowMultipleComponent]
    [RequireComponent(typeof(Animator))]
    [DefaultExecutionOrder(100)] // after the game's own LateUpdate has posed the bones
    public sealed class PratfallCharacter : MonoBehaviour
    {
        [Tooltip("The state on the Animator's base layer that plays after a get-up. Empty leaves the Animator alone.")]
        public string ReturnTo;

        [Tooltip("Seconds of cross-fade from the get-up's end to the Animator."), Min(0)]
        public float ReturnSeconds = 0.2f;

        [Tooltip("Whether it gets up by itself once it has settled.")]
        public bool AutoRecover = true;

        [Tooltip("Seconds on the ground after which it counts as settled, moving or not."), Min(0)]
        public float Timeout = 5;

        [Tooltip("What it lands on and stands up on.")]
        public LayerMask GroundLayers = Physics.DefaultRaycastLayers;

        [Tooltip("The layer of the ragdoll's bodies."), Range(0, 31)]
        public int RagdollLayer;

        [SerializeField] internal AnimationClip faceUp, faceDown;
        [SerializeField, HideInInspector] internal PratfallPackage package;
        [SerializeField, HideInInspector] internal Transform[] bones;
        [SerializeField, HideInInspector] internal GameObject ragdoll;
        [SerializeField, HideInInspector] internal Rigidbody[] bodies;

        Controller controller;
        Events events;

        /// <summary>Called with the world's pose for this transform as a get-up begins. Null sets it directly.</summary>
        public Action<Vector3, Quaternion> MoveRoot { get; set; }

        public PratfallState State => controller?.State ?? PratfallState.Animated;

        /// <summary>How it lay when the latest get-up began.</summary>
        public Lying Lying => controller?.Lying ?? Lying.FaceUp;

        /// <summary>Kilograms. An impulse of this times a velocity adds that velocity.</summary>
        public float Mass => package.Rig.Mass;

        /// <summary>The bone to follow with a camera: this transform stays behind during a fall.</summary>
        public Transform Hips => bones[package.Rig.Manifest.Recovery.Hips];

        // Both are made on first use, since another script's Awake may come before ours.
        Events Events => events ??= new Events(package.Rig.Manifest.Events);

        Controller Controller => gameObject.activeInHierarchy
            ? controller ??= MakeController()
            : throw new InvalidOperationException($"\"{name}\" is inactive. Activate it first.");

        /// <summary>Goes limp, or if it is down already takes another hit. Newton seconds, in the world.</summary>
        public void Launch(Vector3 impulse, Vector3? point = null) => Controller.Launch(impulse.ToCore(), point?.ToCore());

        /// <summary>Goes limp and stays down.</summary>
        public void Kill() => Controller.Kill();

        /// <summary>Starts the get-up now, even from the dead. Does nothing if it is not down.</summary>
        public void Recover() => controller?.Recover();

        /// <summary>Back to animated at once and without events. Deactivating the object does the same.</summary>
        public void ResetState() => controller?.ResetState();

        public void On(string name, Action<PratfallEvent> listener) => Events.On(name, listener);

        public void Off(string name, Action<PratfallEvent> listener) => Events.Off(name, listener);

        void Awake() => controller ??= MakeController();

        void OnDisable() => ResetState();

        void LateUpdate()
        {
            Controller running = Controller;
            (running.AutoRecover, running.Timeout, running.ReturnSeconds) = (AutoRecover, Timeout, ReturnSeconds);
            running.Update(Time.deltaTime);
        }

        Controller MakeController()
        {
            Rig rig = package.Rig;
            var model = new UnityModel(this, bones, rig.Reference);
            var simulation = new UnitySimulation(this, ragdoll, bodies, rig.Manifest);
            return new Controller(rig, package.GetUp(faceUp, model), package.GetUp(faceDown, model), model, simulation, Events);
        }
    }
}
