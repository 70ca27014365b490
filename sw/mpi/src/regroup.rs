//! Many short pieces of a window or a file as a few runs, since each run costs a command or a request.

use std::ops::Range;

/// Adds a piece, which lengthens the last if it starts at that one's end.
pub fn join(pieces: &mut Vec<Range<usize>>, start: usize, bytes: usize) {
    match pieces.last_mut() {
        Some(last) if last.end == start => last.end += bytes,
        _ => pieces.push(start..start + bytes),
    }
}

/// Leaves out whatever a message of this length would not reach.
pub fn cut_to(pieces: &mut Vec<Range<usize>>, mut bytes: usize) {
    pieces.retain_mut(|piece| {
        piece.end = piece.end.min(piece.start + bytes);
        bytes -= piece.len();
        piece.start < piece.end
    });
}

/// The runs that cover some pieces, which an *image* holds end to end.
pub struct Regrouped {
    pub runs: Vec<Range<usize>>,
    /// Where each piece lies in the image, in the order of a message.
    places: Vec<Range<usize>>,
    pub image_bytes: usize,
}

impl Regrouped {
    /// `None` unless there are half as many runs as pieces.
    pub fn if_fewer(pieces: &[Range<usize>]) -> Option<Self> {
        let all = (pieces.len() > 1).then(|| Self::new(pieces));
        all.filter(|all| 2 * all.runs.len() <= pieces.len())
    }

    /// Pieces that touch become one run.
    pub fn new(pieces: &[Range<usize>]) -> Self {
        let mut order: Vec<_> = (0..pieces.len()).collect();
        order.sort_by_key(|&index| pieces[index].start);
        let (mut runs, mut places) = (Vec::<Range<usize>>::new(), vec![0..0; pieces.len()]);
        let mut before_run = 0;
        for index in order {
            let piece = &pieces[index];
            let run = match runs.last_mut() {
                Some(run) if piece.start <= run.end => run,
                last => {
                    before_run += last.map_or(0, |run| run.len());
                    runs.push_mut(piece.clone())
                }
            };
            run.end = run.end.max(piece.end);
            let start = before_run + piece.start - run.start;
            places[index] = start..start + piece.len();
        }
        let image_bytes = runs.iter().map(Range::len).sum();
        Self { runs, places, image_bytes }
    }

    pub fn image_of(&self, mut message: &[u8]) -> Vec<u8> {
        let mut image = vec![0; self.image_bytes];
        for place in &self.places {
            let (piece, rest) = message.split_at(place.len());
            image[place.clone()].copy_from_slice(piece);
            message = rest;
        }
        image
    }

    pub fn message_in(&self, image: &[u8]) -> Vec<u8> {
        let mut message = Vec::with_capacity(image.len());
        self.places.iter().for_each(|place| message.extend_from_slice(&image[place.clone()]));
        message
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_that_touch_in_any_order_are_one_run() {
        let all = Regrouped::if_fewer(&[12..14, 30..31, 10..12, 31..33]).unwrap();
        assert_eq!(all.runs, [10..14, 30..33]);
        assert_eq!(all.image_of(b"cdeabfg"), b"abcdefg");
    }

    #[test]
    fn no_gap_is_taken_in() {
        assert!(Regrouped::if_fewer(&[4..5, 0..2, 0..1, 6..7]).is_none());
        assert_eq!(
            Regrouped::if_fewer(&[4..5, 0..2, 0..1, 5..6]).unwrap().message_in(b"abcd"),
            b"cabad"
        );
    }
}
