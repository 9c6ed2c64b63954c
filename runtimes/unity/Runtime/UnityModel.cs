using System;
using UnityEngine;

namespace Pratfall
{
    /// <summary>One character's transforms and Animator, as the controller sees them.</summary>
    internal sealed class UnityModel : IModel
    {
        readonly PratfallCharacter character;
        readonly Transform root;
        readonly Transform[] bones;
        readonly Animator animator;
        readonly Pose[] reference;

        public UnityModel(PratfallCharacter character, Transform[] bones, Pose[] reference)
        {
            (this.character, this.bones, this.reference) = (character, bones, reference);
            (root, animator) = (character.transform, character.GetComponent<Animator>());
        }

        public Pose ReadRoot()
        {
            root.GetPositionAndRotation(out Vector3 position, out Quaternion rotation);
            return new Pose(position.ToCore(), rotation.ToCore(), root.lossyScale.ToCore());
        }

        public void MoveRoot(in Pose pose)
        {
            if (character.MoveRoot != null)
            {
                character.MoveRoot(pose.Position.ToUnity(), pose.Rotation.ToUnity());
                return;
            }
            root.SetPositionAndRotation(pose.Position.ToUnity(), pose.Rotation.ToUnity());
            // Else a CharacterController's next Move starts from where it was.
            Physics.SyncTransforms();
        }

        public void ReadAnimation(Pose[] local)
        {
            for (int i = 0; i < bones.Length; i++) local[i] = bones[i].GetLocalPose();
        }

        public void WriteBones(Pose[] local)
        {
            for (int i = 0; i < bones.Length; i++) bones[i].SetLocalPose(local[i]);
        }

        // A disabled Animator keeps its parameters, costs nothing, and applies no root motion.
        public void PauseAnimation() => animator.enabled = false;

        public void ResumeAnimation()
        {
            // An Animator that wakes from a pool takes the pose it finds for its default.
            WriteBones(reference);
            animator.enabled = true;
            bool running = root.gameObject.activeInHierarchy && animator.runtimeAnimatorController != null;
            if (running && !string.IsNullOrEmpty(character.ReturnTo)) animator.Play(character.ReturnTo, 0, 0f);
        }

        /// <summary>The clip's frames. The character is left as it was.</summary>
        public Pose[][] Sample(AnimationClip clip)
        {
            Pose place = root.GetLocalPose();
            var pose = new Pose[bones.Length];
            ReadAnimation(pose);
            var frames = new Pose[Math.Max(1, (int)Math.Round(clip.length * clip.frameRate)) + 1][];
            for (int frame = 0; frame < frames.Length; frame++)
            {
                clip.SampleAnimation(root.gameObject, clip.length * frame / (frames.Length - 1));
                ReadAnimation(frames[frame] = new Pose[bones.Length]);
            }
            root.SetLocalPose(place);
            WriteBones(pose);
            return frames;
        }
    }
}
