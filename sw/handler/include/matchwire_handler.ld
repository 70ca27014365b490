/* A handler's address space. Code can only be fetched, so constants lie with the variables. */
ENTRY(_start)
MEMORY
{
    code (rx) : ORIGIN = 0, LENGTH = 32K
    state (rw) : ORIGIN = 0x20000000, LENGTH = 256K
}
SECTIONS
{
    .text : { KEEP(*(.matchwire.start)) KEEP(*(.matchwire.main)) *(.text .text.*) } > code
    /* The host stores 8 bytes at a time, and must be able to set any one variable. */
    .data : SUBALIGN(8) {
        *(.rodata .rodata.* .srodata .srodata.*) KEEP(*(.data .data.* .sdata .sdata.*))
    } > state
    .bss : SUBALIGN(8) { KEEP(*(.sbss .sbss.* .bss .bss.* COMMON)) } > state
    /DISCARD/ : { *(.eh_frame) }
}
ASSERT(DEFINED(matchwire_main), "end the handler's source with MATCHWIRE_HANDLERS(header, payload, completion)")
