export { PackageError } from "./manifest.js";
export { loadPackage } from "./package.js";
export { createWorld } from "./world.js";
