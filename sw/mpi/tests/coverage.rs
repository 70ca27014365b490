#[test]
fn the_list_of_functions_is_current() {
    let page = include_str!("../../../docs/functions.md");
    assert!(page == matchwire_mpi::coverage(), "docs/functions.md is stale; run `make docs`");
}

#[test]
fn every_function_of_our_header_is_in_the_library() {
    let page = matchwire_mpi::coverage();
    for function in matchwire_abi::header::functions() {
        let name = function.name.trim_start_matches("MPI_");
        let is_there = match name.strip_suffix("_c") {
            Some(usual) if page.contains(&format!("`{usual}`\\*")) => true,
            _ => page.contains(&format!("`{name}`")),
        };
        assert!(is_there, "{}", function.name);
    }
}
