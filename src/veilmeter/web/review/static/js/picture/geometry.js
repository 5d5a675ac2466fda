// Boxes as the pointer and the keys change them.
/** @import { Box } from "../types.js" */

/** @type {(box: Box, point: number[]) => boolean} */
export const contains = ([left, top, width, height], [x, y]) =>
  x >= left && x <= left + width && y >= top && y <= top + height;

/** @param {Box} box */
export const area = ([, , width, height]) => width * height;

/**
 * The box with some of its sides moved. A side may pass its opposite.
 * @param {Box} box
 * @param {string} sides any of n, e, s and w; all four move the whole box
 * @param {number[]} shift across and down
 * @returns {Box}
 */
export function dragged([left, top, width, height], sides, [across, down]) {
  const xs = [
    left + (sides.includes("w") ? across : 0),
    left + width + (sides.includes("e") ? across : 0),
  ];
  const ys = [
    top + (sides.includes("n") ? down : 0),
    top + height + (sides.includes("s") ? down : 0),
  ];
  return [Math.min(...xs), Math.min(...ys), Math.abs(xs[1] - xs[0]), Math.abs(ys[1] - ys[0])];
}

/**
 * The part of a box that lies in a frame of this size, unless that is under a pixel.
 * @type {(box: Box, size: number[]) => Box | null}
 */
export function inside([left, top, width, height], [across, down]) {
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  const [w, h] = [Math.min(left + width, across) - x, Math.min(top + height, down) - y];
  return w >= 1 && h >= 1 ? [x, y, w, h] : null;
}
