// ABC knows only assertions. A goal is reachable if the assertion that it never holds fails.
(* techmap_celltype = "$cover" *)
module cover_as_assert (input A, EN);
    \$assert never (.A(!A), .EN(EN));
endmodule
