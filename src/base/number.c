#include "base/number.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t write_word(char *text, const char *word) {
    memcpy(text, word, strlen(word) + 1);
    return strlen(word);
}

size_t eb_format_digits(char *text, uint64_t number, int width) {
    char digits[20];
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + number % 10);
        number /= 10;
    } while (--width > 0 || number != 0);
    const size_t length = sizeof digits - at;
    memcpy(text, digits + at, length);
    text[length] = '\0';
    return length;
}

// The x87 rounds a quotient twice, and so is now and then one bit off. This asks strtod(), with no
// decimal point for the locale to misread.
static bool reads_as(uint64_t digits, int decimals, double quotient) {
    char text[EB_NUMBER_SIZE];
    snprintf(text, sizeof text, "%llue-%d", (unsigned long long)digits, decimals);
    return strtod(text, NULL) == quotient;
}

// Most of a game's numbers have a few decimals, which are far quicker to find than to ask printf
// for. Both sides of the division are exact, so it rounds as a reader of the digits will. Zero
// means that the number is not of that kind.
static size_t write_decimals(char *text, double magnitude, bool is_float) {
    uint64_t scale = 1;
    for (int decimals = 0; decimals <= 12 && magnitude * (double)scale < 1e15; decimals++) {
        const double rounded = magnitude * (double)scale + 0.5;
        const uint64_t digits = (uint64_t)rounded;
        const double read = (double)digits / (double)scale;
        if (is_float ? (float)read == (float)magnitude : read == magnitude) {
            size_t length = eb_format_digits(text, digits / scale, 1);
            if (decimals != 0) {
                text[length++] = '.';
                length += eb_format_digits(text + length, digits % scale, decimals);
            }
            return FLT_EVAL_METHOD == 0 || reads_as(digits, decimals, read) ? length : 0;
        }
        scale *= 10;
    }
    return 0;
}

static size_t write_with_printf(char *text, double magnitude, bool is_float) {
    // Printing and reading both follow the locale, so they agree.
    char local[64];
    const bool is_tiny = magnitude < (is_float ? FLT_MIN : DBL_MIN);
    for (int digits = is_tiny ? 1 : is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DIG + 2; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, magnitude);
        if (is_float ? strtof(local, NULL) == (float)magnitude : strtod(local, NULL) == magnitude) {
            break;
        }
    }
    // Whatever the locale has for a decimal point lies between the first two runs of these.
    static const char plain[] = "0123456789+-e";
    char *point = local + strspn(local, plain);
    if (*point != '\0') {
        const char *rest = point + strcspn(point, plain);
        memmove(point + 1, rest, strlen(rest) + 1);
        *point = '.';
    }
    return write_word(text, local);
}

size_t eb_format_real(char *text, double number, bool is_float) {
    if (!(number >= -DBL_MAX && number <= DBL_MAX)) {
        return write_word(text, number > 0 ? "Infinity" : number < 0 ? "-Infinity" : "NaN");
    }
    uint64_t bits = 0; // Only these tell -0 from 0.
    memcpy(&bits, &number, sizeof bits);
    const size_t sign = (size_t)(bits >> 63);
    const double magnitude = sign ? -number : number;
    text[0] = '-';
    const size_t length = write_decimals(text + sign, magnitude, is_float);
    return sign + (length != 0 ? length : write_with_printf(text + sign, magnitude, is_float));
}
