/** @file Where a frame's points lie in the flat picture, and in which order they are drawn. */

/** @import { Frame } from "./api.js" */

/**
 * @typedef {object} Projection
 * @property {number[]} x
 * @property {number[]} y
 * @property {number[] | null} mark
 * @property {number[]} order
 * @property {number[]} box Left, bottom, right and top of all that there is to see.
 * @property {{nearness: number[], corners: number[][], ends: number[][]} | null} solid Only in 3D. Nearness is from
 *   0 to 1, the bits of a corner's position say which end of each axis it has, and `ends` has those ends.
 */

const DEPTHS = 256;

/** @param {Frame} frame @param {number[][]} layers @param {number[][]} ends @returns {Projection} */
export function flat({ x, y, mark }, layers, [across, up]) {
  return { x, y, mark, order: layers.flat(), box: across ? [across[0], up[0], across[1], up[1]] : [], solid: null };
}

/**
 * As seen from far away, with y upwards. It lies within a circle of radius 1, however it is turned.
 * @param {Frame} frame @param {number[][]} ends @param {number[]} turn @param {boolean} isEven @returns {Projection}
 */
export function turned(frame, ends, turn, isEven) {
  const halves = ends.map(([low, high]) => (high - low) / 2 || 1);
  const [perX, perY, perZ] = halves.map((half) => 1 / (isEven ? Math.hypot(...halves) : half * Math.sqrt(3)));
  const [middleX, middleY, middleZ] = ends.map(([low, high]) => (low + high) / 2);
  const [[sinA, cosA], [sinB, cosB]] = turn.map((angle) => [Math.sin(angle), Math.cos(angle)]);
  /** @param {number} x @param {number} y @param {number} z */
  const project = (x, y, z) => {
    const [across, up, out] = [(x - middleX) * perX, (y - middleY) * perY, (z - middleZ) * perZ];
    const forward = out * cosA - across * sinA;
    return [
      across * cosA + out * sinA,
      up * cosB - forward * sinB,
      Math.min(Math.max(0.5 + (up * sinB + forward * cosB) / 2, 0), 1),
    ];
  };
  const [x, y, nearness] = [0, 1, 2].map(() => frame.x.slice());
  /** @type {number[][]} */
  const slices = Array.from({ length: DEPTHS + 1 }, () => []);
  for (let point = 0; point < x.length; point++) {
    [x[point], y[point], nearness[point]] = project(frame.x[point], frame.y[point], frame.z[point]);
    slices[Math.round(nearness[point] * DEPTHS)]?.push(point);
  }
  const corners = Array.from({ length: 8 }, (_, bits) =>
    project(ends[0][bits & 1], ends[1][(bits >> 1) & 1], ends[2][bits >> 2]),
  );
  const mark = frame.mark && project(frame.mark[0], frame.mark[1], frame.mark[2]).slice(0, 2);
  return { x, y, mark, order: slices.flat(), box: [-1, -1, 1, 1], solid: { nearness, corners, ends } };
}
