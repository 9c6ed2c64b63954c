// @ts-check
// 4x4 matrices as 16 numbers, row after row, as numpy has them.

/** @typedef {ArrayLike<number>} Matrix */
/** @typedef {readonly [number, number, number]} Vector */

/** @param {Vector} offset */
export function translation([x, y, z]) {
  return [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1];
}

/**
 * @param {Matrix} a
 * @param {Matrix} b
 */
export function multiply(a, b) {
  const product = new Array(16).fill(0);
  for (let row = 0; row < 16; row += 4) {
    for (let column = 0; column < 4; column++) {
      for (let k = 0; k < 4; k++) product[row + column] += a[row + k] * b[4 * k + column];
    }
  }
  return product;
}

/**
 * @param {number[]} position
 * @param {number[]} quaternion xyzw, of any length
 * @param {number[]} scale
 */
export function compose([px, py, pz], [x, y, z, w], [sx, sy, sz]) {
  const s = 2 / (x * x + y * y + z * z + w * w);
  return [
    sx * (1 - s * (y * y + z * z)), sy * s * (x * y - z * w), sz * s * (x * z + y * w), px,
    sx * s * (x * y + z * w), sy * (1 - s * (x * x + z * z)), sz * s * (y * z - x * w), py,
    sx * s * (x * z - y * w), sy * s * (y * z + x * w), sz * (1 - s * (x * x + y * y)), pz,
    0, 0, 0, 1,
  ];
}

/**
 * The view of a camera that orbits `target`.
 * @param {Vector} target
 * @param {number} yaw radians about Y; 0 looks at the character's front
 * @param {number} pitch radians above the floor
 * @param {number} distance
 */
export function orbitView([x, y, z], yaw, pitch, distance) {
  const tilt = compose([0, 0, -distance], [Math.sin(pitch / 2), 0, 0, Math.cos(pitch / 2)], [1, 1, 1]);
  const turn = compose([0, 0, 0], [0, -Math.sin(yaw / 2), 0, Math.cos(yaw / 2)], [1, 1, 1]);
  return multiply(multiply(tilt, turn), translation([-x, -y, -z]));
}

/**
 * @param {number} zoom 1 / tan(half the field of view), on the shorter side
 * @param {number} aspect
 * @param {number} near
 * @param {number} far
 */
export function perspective(zoom, aspect, near, far) {
  const [x, y] = aspect > 1 ? [zoom / aspect, zoom] : [zoom, zoom * aspect];
  const depth = 1 / (near - far);
  return [
    x, 0, 0, 0,
    0, y, 0, 0,
    0, 0, (far + near) * depth, 2 * far * near * depth,
    0, 0, -1, 0,
  ];
}
