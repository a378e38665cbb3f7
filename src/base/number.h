// Numbers as text, the same in every locale.
#ifndef EB_BASE_NUMBER_H
#define EB_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Room for any number that these functions write, and its terminator.
enum { EB_NUMBER_SIZE = 32 };

// Each of these writes terminated text, and returns its length.

// Decimal digits, with zeros before them up to `width`, which is at most 20.
size_t eb_format_digits(char *text, uint64_t number, int width);

// As few digits as read back as the same double, or as the same float. What is not finite becomes
// "NaN", "Infinity" or "-Infinity".
size_t eb_format_real(char *text, double number, bool is_float);

#endif
