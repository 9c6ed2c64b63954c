using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Pratfall
{
    /// <summary>Sets up the import of an FBX that has a manifest beside it.</summary>
    internal sealed class ModelSettings : AssetPostprocessor
    {
        public override uint GetVersion() => 1;

        void OnPreprocessModel()
        {
            Manifest manifest = ReadManifest();
            if (manifest == null) return;
            var importer = (ModelImporter)assetImporter;
            importer.animationType = manifest.Humanoid ? ModelImporterAnimationType.Human : ModelImporterAnimationType.Generic;
            importer.avatarSetup = ModelImporterAvatarSetup.CreateFromThisModel;
            importer.importAnimation = true;
            // Dropping keys would undo the refit that keeps feet planted.
            importer.animationCompression = ModelImporterAnimationCompression.Off;
            // The ragdoll needs every bone as a transform, under a root that no clip moves.
            importer.optimizeGameObjects = false;
            importer.preserveHierarchy = true;
            if (!manifest.Humanoid) return;

            HumanDescription description = importer.humanDescription;
            description.human = Names.HumanBones(manifest)
                .Select(pair => new HumanBone { humanName = pair.human, boneName = pair.bone, limit = new HumanLimit { useDefaultValues = true } })
                .ToArray();
            importer.humanDescription = description;
        }

        void OnPreprocessAnimation()
        {
            Manifest manifest = ReadManifest();
            if (manifest == null) return;
            var importer = (ModelImporter)assetImporter;
            ModelImporterClipAnimation[] earlier = importer.clipAnimations;
            importer.clipAnimations = importer.defaultClipAnimations.SelectMany(take => ClipsOf(take, earlier, manifest)).ToArray();
        }

        /// <summary>Clips from an earlier import keep the user's events, curves and settings.</summary>
        static IEnumerable<ModelImporterClipAnimation> ClipsOf(ModelImporterClipAnimation take, ModelImporterClipAnimation[] earlier, Manifest manifest)
        {
            List<ModelImporterClipAnimation> clips = earlier.Where(old => old.takeName == take.takeName).ToList();
            Clip listed = Names.ClipOfTake(manifest, take.takeName);
            if (listed == null) return clips.DefaultIfEmpty(take);

            ModelImporterClipAnimation clip = clips.Find(old => old.name == listed.Name);
            if (clip == null)
            {
                clips.Add(clip = take);
                (clip.name, clip.loopTime) = (listed.Name, listed.Loop);
                bool getUp = listed.Name == manifest.Recovery.FaceUp || listed.Name == manifest.Recovery.FaceDown;
                clip.lockRootRotation = clip.lockRootPositionXZ = getUp || !listed.RootMotion;
                clip.lockRootHeightY = clip.keepOriginalOrientation = clip.keepOriginalPositionY = clip.keepOriginalPositionXZ = true;
            }
            (clip.firstFrame, clip.lastFrame) = (take.firstFrame, take.lastFrame);
            return clips;
        }

        Manifest ReadManifest()
        {
            if (!assetPath.EndsWith(".fbx", StringComparison.OrdinalIgnoreCase)) return null;
            string path = Path.ChangeExtension(assetPath, PackageImporter.Extension);
            context.DependsOnSourceAsset(path);
            try
            {
                return File.Exists(path) ? new Manifest(File.ReadAllText(path)) : null;
            }
            catch (PackageException)
            {
                return null; // The manifest's own import says what is wrong.
            }
        }
    }
}
