//! The handles of the predefined datatypes that the library itself names.

use std::ffi::c_int;

pub const BYTE: c_int = 0x4c00_010d;
pub const INT64: c_int = 0x4c00_083a;
pub const LONG: c_int = 0x4c00_0807;
pub const UNSIGNED_LONG: c_int = 0x4c00_0808;
pub const WCHAR: c_int = 0x4c00_040e;
pub const C_LONG_DOUBLE_COMPLEX: c_int = 0x4c00_2042;
pub const INTEGER1: c_int = 0x4c00_012d;
pub const INTEGER2: c_int = 0x4c00_022f;
pub const INTEGER4: c_int = 0x4c00_0430;
pub const INTEGER8: c_int = 0x4c00_0831;
pub const INTEGER16: c_int = 0x4c00_1032;
pub const REAL2: c_int = 0x4c00_0226;
pub const REAL4: c_int = 0x4c00_0427;
pub const REAL8: c_int = 0x4c00_0829;
pub const REAL16: c_int = 0x4c00_102b;
pub const COMPLEX4: c_int = 0x4c00_042e;
pub const COMPLEX8: c_int = 0x4c00_0828;
pub const COMPLEX16: c_int = 0x4c00_102a;
pub const COMPLEX32: c_int = 0x4c00_202c;
pub const LONG_DOUBLE: c_int = 0x4c00_100c;
