//! A hash table spread over all nodes. Their processors serve no request: a client claims a bucket
//! by compare-and-swap, and reads and writes it through the cards.
//!
//! `cargo build --release --examples && matchwire run -n 4 target/release/examples/key_value`

use matchwire_endpoint::{Endpoint, Error, Place, Rights, Update};

const KEY: u32 = 1234;
const KEYS_PER_NODE: u64 = 24;
/// On each node. A bucket is a key, or 0 while it is free, and a value.
const BUCKETS: usize = 64;
const BUCKET_BYTES: usize = 16;
const TABLE_BYTES: usize = BUCKETS * BUCKET_BYTES;

/// The buckets that may hold a key, in the order to try them.
fn buckets(endpoint: &Endpoint, key: u64) -> Vec<(Place, Place)> {
    let all = BUCKETS * usize::from(endpoint.node().size());
    let first = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % all;
    let bucket = |number: usize| {
        let offset = number % BUCKETS * BUCKET_BYTES;
        let key = Place::new(endpoint.peer((number / BUCKETS) as u16), 0, KEY, offset);
        (key, key.at(offset + 8))
    };
    (first..all).chain(0..first).map(bucket).collect()
}

fn insert(endpoint: &mut Endpoint, key: u64, value: u64) -> Result<(), Error> {
    for (key_place, value_place) in buckets(endpoint, key) {
        let claim = endpoint.atomic(key_place, Update::CompareSwap { expected: 0, new: key })?;
        if [0, key].contains(&endpoint.wait(claim)?) {
            return endpoint.write(value_place, &value.to_le_bytes()).map(drop);
        }
    }
    panic!("the table is full");
}

fn look_up(endpoint: &mut Endpoint, key: u64) -> Result<Option<u64>, Error> {
    for (bucket, _) in buckets(endpoint, key) {
        let read = endpoint.read(bucket, TABLE_BYTES..TABLE_BYTES + BUCKET_BYTES)?;
        endpoint.wait(read)?;
        match endpoint.segment().get::<[u64; 2]>(TABLE_BYTES) {
            [0, _] => break,
            [found, value] if found == key => return Ok(Some(value)),
            _ => {}
        }
    }
    Ok(None)
}

pub fn main() -> Result<(), Error> {
    matchwire_endpoint::run(|node| {
        let mut endpoint = node.open(0, TABLE_BYTES + BUCKET_BYTES)?;
        endpoint.connect_all()?;
        endpoint.expose(0, 0..TABLE_BYTES, KEY, Rights::ReadWrite)?;
        node.barrier();

        let keys_of = |rank: u16| (1..=KEYS_PER_NODE).map(move |n| 1000 * u64::from(rank) + n);
        for key in keys_of(node.rank()) {
            insert(&mut endpoint, key, key * key)?;
        }
        endpoint.flush()?;
        node.barrier();

        for key in keys_of((node.rank() + 1) % node.size()) {
            assert_eq!(look_up(&mut endpoint, key)?, Some(key * key));
            assert_eq!(look_up(&mut endpoint, key + 500)?, None);
        }
        node.barrier();
        if node.rank() == 0 {
            println!("all {} keys were found", KEYS_PER_NODE * u64::from(node.size()));
        }
        Ok(())
    })
}
