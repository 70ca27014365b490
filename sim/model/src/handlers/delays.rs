//! The depths of the handlers' pipelines, in clock cycles.

use super::Cycle;

/// From a hart's start until its first instruction is in the memory stage.
pub const FIRST_INSTRUCTION: Cycle = 3;
/// What these take besides an instruction's one cycle.
pub const JUMP: Cycle = 2;
pub const MULTIPLY: Cycle = 2;
pub const DIVIDE: Cycle = 34;
pub const PART_STORE: Cycle = 1;
pub const STATE: Cycle = 2;
/// For which the next instruction waits, if it uses the result.
pub const LOAD_USE: Cycle = 2;
pub const PRODUCT_USE: Cycle = 1;

/// From the scheduler taking a job to a core having it. The core's memory is filled after that.
pub const ASSIGN: Cycle = 2;
/// From a hart's stop until its core looks at how the job has ended.
pub const STOP: Cycle = 2;

/// From a call to its verdict, if that needs no address in host memory; and more if it does.
pub const CHECK: Cycle = 3;
pub const REGION_CHECK: Cycle = 1;
/// From a verdict until the rows of its payload are read.
pub const ROWS: Cycle = 2;
/// Rows that can wait for the mover.
pub const ROWS_AHEAD: Cycle = 8;
/// From a verdict until the mover can begin.
pub const MOVE: Cycle = 2;
/// From the last beat of a pair of vectors until their combination begins to land.
pub const ALU: Cycle = 13;
/// Beats of combinations that can wait to land.
pub const RESULT_BEATS: usize = 18;
/// From the last beat of a landing until its handler knows.
pub const LANDED: Cycle = 2;
