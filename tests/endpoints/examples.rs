//! Each example checks its own answer.

#[allow(dead_code, reason = "the tests of TCP use its `gather`, with less to send")]
#[path = "../../examples/tcp_gather.rs"]
pub mod tcp_gather;

macro_rules! examples {
    ($($name:ident at $path:literal on $nodes:literal;)*) => {$(
        #[path = $path]
        mod $name;

        #[test]
        fn $name() {
            let test = std::any::type_name_of_val(&$name);
            crate::as_job($nodes, &[&[]], test, || $name::main().unwrap());
        }
    )*};
}

examples! {
    ping_pong at "../../examples/ping_pong.rs" on 2;
    key_value at "../../examples/key_value.rs" on 3;
    matrix_multiply at "../../examples/matrix_multiply.rs" on 4;
    sample_sort at "../../examples/sample_sort.rs" on 5;
    conjugate_gradient at "../../examples/conjugate_gradient.rs" on 4;
}
