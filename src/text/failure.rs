//! Which lines of a tool's output speak of failure.
