use std::fmt::{self, Debug};

/// Why the selftest stopped.
#[derive(Debug, PartialEq)]
pub struct Failure {
    pub check: &'static str,
    pub cause: Cause,
}

#[derive(Debug, PartialEq)]
pub enum Cause {
    Line(matchwire_serial::Error),
    Driver(matchwire_driver::Error),
    /// The hardware gave a wrong result, described here.
    Wrong(String),
}

pub(crate) fn expect<T: Debug + PartialEq>(what: &str, found: T, due: T) -> Result<(), Cause> {
    if found == due {
        Ok(())
    } else {
        Err(Cause::Wrong(format!("{what} is {found:?}, not {due:?}")))
    }
}

impl From<matchwire_driver::Error> for Cause {
    fn from(error: matchwire_driver::Error) -> Self {
        Self::Driver(error)
    }
}

impl std::error::Error for Failure {}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} failed: ", self.check)?;
        match &self.cause {
            Cause::Line(error) => write!(f, "{error}"),
            Cause::Driver(error) => write!(f, "{error}"),
            Cause::Wrong(result) => write!(
                f,
                "{result}; the hardware is at fault, so check that it met its clock and that \
                 `make test` passes"
            ),
        }
    }
}
