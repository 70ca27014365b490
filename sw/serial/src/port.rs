//! Real serial devices.

use matchwire_spec::bridge::BAUD;
use serialport::{ClearBuffer, ErrorKind, SerialPort};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

/// A reply takes milliseconds, even through USB. The rest is for a busy computer.
const TIMEOUT: Duration = Duration::from_secs(2);

pub type Port = serialport::TTYPort;

/// Opens a device for this process alone, and sets it up for the bridge.
pub fn open(device: &Path) -> Result<Port, OpenError> {
    let metadata = device.metadata().map_err(serialport::Error::from)?;
    if !metadata.file_type().is_char_device() {
        return Err(OpenError::NotSerial);
    }
    let port = serialport::new(device.to_string_lossy(), BAUD).timeout(TIMEOUT).open_native()?;
    port.clear(ClearBuffer::All)?;
    Ok(port)
}

#[derive(Debug)]
pub enum OpenError {
    Missing,
    NotSerial,
    Forbidden,
    Busy,
    /// What the system said.
    Unusable(String),
}

impl From<serialport::Error> for OpenError {
    fn from(error: serialport::Error) -> Self {
        match error.kind {
            ErrorKind::Io(io::ErrorKind::NotFound) => Self::Missing,
            ErrorKind::Io(io::ErrorKind::PermissionDenied) => Self::Forbidden,
            ErrorKind::NoDevice => Self::Busy,
            _ => Self::Unusable(error.description),
        }
    }
}

impl std::error::Error for OpenError {}

impl fmt::Display for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const LOOK: &str = "look for the board's port in /dev/serial/by-id";
        match self {
            Self::Missing => write!(f, "there is no such device; plug the board in, and {LOOK}"),
            Self::NotSerial => write!(f, "it is not a serial port; {LOOK}"),
            Self::Forbidden => write!(
                f,
                "permission denied; join the group that owns it, usually dialout, and log in again"
            ),
            Self::Busy => write!(f, "another program is using it; close that one"),
            Self::Unusable(cause) => {
                write!(f, "it is not a serial port that can do {BAUD} baud ({cause}); {LOOK}")
            }
        }
    }
}
