/* What the virtual switch and its tester agree on. */
enum { QUEUE = 1, KEY = 7, FRAME_BYTES = 1024, CAPTURE_BYTES = FRAME_BYTES + 64 };
