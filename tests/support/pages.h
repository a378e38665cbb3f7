// What a call costs, counted in the pages of the bus's memory that it touches. A call that walks
// unrelated state touches hundreds, on a machine of any speed.
#ifndef SUPPORT_PAGES_H
#define SUPPORT_PAGES_H

#include "stage.h"

enum { FEW_PAGES = 32 };

// One such bus can be open at a time. Its allocator has 128 MB, and reuses none of it.
eb_bus *open_bus(void);
eb_bus *open_bus_for(eb_bus_desc host);
void close_bus(eb_bus *bus);

// The second ends the count.
void begin_counting(void);
int pages_touched(void);

#define assert_touches_few_pages(calls)                                                            \
    do {                                                                                           \
        begin_counting();                                                                          \
        calls;                                                                                     \
        const int pages = pages_touched();                                                         \
        assert_in_range(pages, 1, FEW_PAGES);                                                      \
    } while (0)

#endif
