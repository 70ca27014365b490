//! Views: the bytes of a file that a rank sees. A *position* counts those bytes.

use super::datarep::Datarep;
use crate::datatype::{Index, Type};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::regroup::join;
use std::ops::Range;
use std::rc::Rc;

/// No offset or position is greater.
const LAST_BYTE: usize = i64::MAX as usize;

pub struct View {
    pub displacement: usize,
    pub etype: Type,
    pub filetype: Type,
    pub datarep: Datarep,
    /// Bytes of an etype in the file.
    unit: usize,
    /// Of the filetype as it lies there.
    index: Rc<Index>,
}

impl View {
    pub fn of_bytes(byte: Type) -> Self {
        let (index, etype) = (Index::of(&byte), byte.clone());
        Self { displacement: 0, etype, filetype: byte, datarep: Datarep::Native, unit: 1, index }
    }

    /// Of an offset in etypes.
    pub fn position(&self, offset: usize) -> Result<usize> {
        let position = offset.checked_mul(self.unit).filter(|&position| position <= LAST_BYTE);
        position.ok_or_else(|| Class::Arg.error(format!("offset {offset} is beyond 2^63 bytes")))
    }

    pub fn offset(&self, position: usize) -> usize {
        position.div_ceil(self.unit)
    }

    /// Where so many bytes from a position on lie in the file. An empty filetype shows none.
    pub fn pieces(&self, position: usize, bytes: usize) -> Result<Vec<Range<usize>>> {
        let (mut pieces, mut fits) = (Vec::new(), position <= LAST_BYTE - bytes);
        if fits && self.index.size > 0 {
            let origin = self.displacement as i128;
            self.index.for_each_piece(origin, position..position + bytes, &mut |start, bytes| {
                fits &= (0..=(LAST_BYTE - bytes) as i128).contains(&start);
                if fits {
                    join(&mut pieces, start as usize, bytes);
                }
            });
        }
        let outside = || Class::Arg.error("the view puts the data outside bytes 0 to 2^63");
        fits.then_some(pieces).ok_or_else(outside)
    }

    pub fn byte_at(&self, position: usize) -> Result<usize> {
        Ok(self.pieces(position, 1)?.first().map_or(self.displacement, |piece| piece.start))
    }

    /// The offset of the first etype that starts at or after the end of a file of this size.
    pub fn end(&self, size: usize) -> usize {
        let tiles = if self.index.extent > 0 { size / self.index.extent as usize + 1 } else { 1 };
        let (mut low, mut high) = (0, tiles.saturating_mul(self.index.size / self.unit));
        while low < high {
            let middle = low.midpoint(high);
            match self.position(middle).and_then(|position| self.byte_at(position)) {
                Ok(byte) if byte < size => low = middle + 1,
                _ => high = middle,
            }
        }
        low
    }
}

impl Library {
    pub fn view(
        &mut self,
        displacement: usize,
        [etype, filetype]: [Type; 2],
        datarep: Datarep,
        is_writable: bool,
    ) -> Result<View> {
        let mut indexed = |name: &str, datatype: &Type| {
            let index = Index::of(&*datarep.layout(self, datatype)?);
            let fault = match *index {
                Index { first: ..0, .. } => "has a negative displacement",
                Index { ascends: false, .. } => "has displacements that decrease; sort them",
                Index { is_disjoint: false, .. } if is_writable => {
                    "has parts that overlap, which needs MPI_MODE_RDONLY"
                }
                _ => return Ok(index),
            };
            // The class is ROMIO's.
            Err(Class::Io.error(format!("{name} {fault}")))
        };
        let (unit, index) =
            (indexed("etype", &etype)?.size.max(1), indexed("filetype", &filetype)?);
        if !index.size.is_multiple_of(unit) {
            return Err(Class::Arg.error(format!(
                "filetype has {} bytes of data, which is no whole number of etypes of {unit}",
                index.size
            )));
        }
        Ok(View { displacement, etype, filetype, datarep, unit, index })
    }
}
