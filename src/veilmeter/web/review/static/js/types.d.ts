// What the server sends, and the state that the page makes of it.

/** Left, top, width and height, in the frame's own pixels. */
export type Box = [number, number, number, number];

export interface FileSummary {
  name: string;
  phase: "waiting" | "ready" | "failed";
  error: string | null;
  revision: number;
  tracks: number;
  zones: number;
  /** How many items of its queue are not settled. */
  open: number;
}

export interface Publishing {
  running: boolean;
  output: string;
  /** Whether applying would replace a file. */
  exists: boolean;
  error: string | null;
  /** Why some files were not written. */
  left_out: string[];
  verdict: "pass" | "fail" | "inconclusive" | null;
  reasons: string[];
  /** The verdict and its scope, in words. */
  statement: string;
  report: string | null;
  /** Whether anything was edited since the verdict. */
  stale: boolean;
}

export interface Review {
  name: string;
  folder: boolean;
  /** Grows whenever anything changes. */
  changes: number;
  reviewer: string | null;
  progress: { label: string; done: number; total: number | null } | null;
  error: string | null;
  files: FileSummary[];
  publishing: Publishing;
}

export interface Track {
  id: number;
  kind: string;
  first: number;
  last: number;
  count: number;
  visible: boolean;
  note: string;
  drawn: boolean;
  score: number | null;
  keyframes: number[];
  spans: [number, number][];
  /** Changes when its boxes do. */
  stamp: number;
}

/** A likely mistake, which waits for a decision. */
export interface Item {
  id: string;
  reason: string;
  text: string;
  first: number;
  last: number;
  frame: number;
  box: Box;
  track: number | null;
  decisions: { id: string; label: string }[];
  settled: { decision: string; note: string } | null;
}

/** One video or still, with its targets. */
export interface Footage extends Pick<FileSummary, "phase" | "error" | "revision"> {
  /** Its place in `Review.files`. */
  index: number;
  frames: number;
  fps: number | null;

  /** A pixel's width over its height. */
  pixel_shape: number;
  searched: string[];
  undo: string | null;
  redo: string | null;
  zones: Box[];
  tracks: Track[];
  queue: Item[];
}

export interface BoxRange {
  sizes: [number, number][];
  times: number[] | null;
  boxes: [frame: number, track: number, ...box: Box, origin: string, score: number | null][];
}

/** A frame's picture together with its boxes, so that neither is ever shown with another's. */
export interface Frame {
  footage: Footage;
  number: number;
  picture: ImageBitmap;
  published: boolean;
  size: [number, number];
  time: number | null;
  boxes: { track: number; box: Box; origin: string }[];
}

export interface Change {
  op: string;
  [detail: string]: unknown;
}

/** A change on its way to the server's disk. */
export interface Edit {
  id: string;
  file: number;
  revision: number;
  /** What the user did, in words. */
  label: string;
  change: Change;
}

export interface State {
  review: Review | null;
  connected: boolean;
  /** The index of the file that is asked for; `footage` follows when it has loaded. */
  file: number;
  footage: Footage | null;
  /** The frame that is asked for; `shown` follows when it has loaded. */
  position: number;
  shown: Frame | null;
  playing: boolean;
  speed: number;
  published: boolean;
  magnification: number;
  /** The width at which pictures are fetched. */
  pictureWidth: number;
  /** What a drag makes: a kind of target, `zone` or `keyframe`. */
  pen: string;
  /** The tracks in the timeline, in its order. */
  listed: Track[];
  selected: Set<number>;
  selectedZone: number | null;
  /** The frames that the timeline spans. */
  view: { first: number; length: number };
  /** The id of the queue's current item. */
  item: string | null;
  showSettled: boolean;
  outbox: Edit[];
  /** Changes that were not made, each with its cause. */
  refused: string[];
}
