using UnityEngine;
using Numerics = System.Numerics;

namespace Pratfall
{
    /// <summary>Between the core's types and Unity's. The core is in Unity's space already.</summary>
    internal static class Conversions
    {
        public static Vector3 ToUnity(this Numerics.Vector3 v) => new Vector3(v.X, v.Y, v.Z);

        public static Quaternion ToUnity(this Numerics.Quaternion q) => new Quaternion(q.X, q.Y, q.Z, q.W);

        public static Numerics.Vector3 ToCore(this Vector3 v) => new Numerics.Vector3(v.x, v.y, v.z);

        public static Numerics.Quaternion ToCore(this Quaternion q) => new Numerics.Quaternion(q.x, q.y, q.z, q.w);

        public static Pose GetLocalPose(this Transform transform)
        {
            transform.GetLocalPositionAndRotation(out Vector3 position, out Quaternion rotation);
            return new Pose(position.ToCore(), rotation.ToCore(), transform.localScale.ToCore());
        }

        public static void SetLocalPose(this Transform transform, in Pose pose)
        {
            transform.SetLocalPositionAndRotation(pose.Position.ToUnity(), pose.Rotation.ToUnity());
            transform.localScale = pose.Scale.ToUnity();
        }
    }
}
