/* A hash table with linear probing, for both the card and the host. */
#include <stddef.h>
#include <stdint.h>

/* A request's value is its key. No entry has the key PING, which is answered without a search. */
enum { QUEUE = 1, PING = 0, ENTRY_BITS = 9, ENTRIES = 1 << ENTRY_BITS, VALUE_WORDS = 4 };

typedef struct {
    uint32_t key, value[VALUE_WORDS];
} entry;

/* The key's entry, or the empty one where it belongs. The table is never full. */
static inline entry *find(entry *table, uint32_t key)
{
    uint32_t at = key * 2654435761u >> (32 - ENTRY_BITS);
    while (table[at].key != key && table[at].key != PING)
        at = (at + 1) % ENTRIES;
    return &table[at];
}

/* Gives the bytes of the answer, which are none for a key that is missing. */
static inline uint32_t get(entry *table, uint32_t key, uint32_t *value)
{
    if (key == PING)
        return 0;
    const entry *found = find(table, key);
    if (found->key != key)
        return 0;
#pragma GCC unroll 4
    for (int i = 0; i < VALUE_WORDS; i++)
        value[i] = found->value[i];
    return sizeof found->value;
}
