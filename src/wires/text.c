#include "wires/text.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// How much of a name a guess looks at.
enum { MAX_COMPARED = 64 };

// No later digit can change how a double rounds, unless as "not zero".
enum { MAX_DIGITS = 780 };

static const char digits[] = "0123456789";
static const char blanks[] = " \t\r\n";

char *eb_trim(char *text) {
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length != 0 && strchr(blanks, text[length - 1]) != NULL) {
        length--;
    }
    text[length] = '\0';
    return text;
}

// strtod() takes the locale's decimal point, so it is given the digits with none.
bool eb_parse_number(const char *text, double *number) {
    char plain[MAX_DIGITS + 32] = {*text == '-' ? '-' : '+', '0'};
    size_t length = 2;
    long long exponent = 0;
    bool any = false;
    bool fraction = false;
    for (text += *text == '-' || *text == '+';; text++) {
        if (*text == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (*text < '0' || *text > '9') {
            break;
        }
        any = true;
        exponent -= fraction;
        if (length == MAX_DIGITS) {
            exponent++;
            plain[length - 1] = (char)(*text != '0' ? '1' : plain[length - 1]);
        } else if (length > 2 || *text != '0') {
            plain[length++] = *text;
        }
    }
    if (*text == 'e' || *text == 'E') {
        const char *power = text + 1 + (text[1] == '-' || text[1] == '+');
        const long long given = strtoll(text + 1, NULL, 10);
        exponent += given > INT32_MAX ? INT32_MAX : given < INT32_MIN ? INT32_MIN : given;
        any = any && strspn(power, digits) != 0;
        text = power + strspn(power, digits);
    }
    snprintf(plain + length, sizeof plain - length, "e%lld", exponent);
    *number = strtod(plain, NULL);
    // A number too small to hold is refused like one too large, and does not become zero.
    const bool vanished = *number == 0 && length > 2;
    return any && *text == '\0' && !vanished && *number >= -DBL_MAX && *number <= DBL_MAX;
}

// The code unit of a `\uXXXX` at `text`, or zero.
static uint32_t read_unit(const char *text) {
    char hex[5] = "";
    if (strncmp(text, "\\u", 2) == 0 && strspn(text + 2, "0123456789abcdefABCDEF") >= 4) {
        memcpy(hex, text + 2, 4);
    }
    return (uint32_t)strtoul(hex, NULL, 16);
}

// Reads the escape at `*text` and moves past it. Returns its code point, or zero.
static uint32_t read_escape(const char **text) {
    static const char letters[] = "\"\\/bfnrt";
    const char *letter = (*text)[1] != '\0' ? strchr(letters, (*text)[1]) : NULL;
    if (letter != NULL) {
        *text += 2;
        return (uint32_t)"\"\\/\b\f\n\r\t"[letter - letters];
    }
    const uint32_t high = read_unit(*text);
    if (high == 0 || high >> 11 != 0xd800 >> 11) {
        *text += high != 0 ? 6 : 0;
        return high;
    }
    const uint32_t low = read_unit(*text + 6);
    if (high >= 0xdc00 || low >> 10 != 0xdc00 >> 10) {
        return 0;
    }
    *text += 12;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

static char *write_utf8(char *to, uint32_t point) {
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *to++ = (char)(leads[more] | point >> 6 * more);
    while (more-- != 0) {
        *to++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    }
    return to;
}

// Says whether `text` is one quoted string, and decodes it into `to` unless that is NULL.
static bool unquote(const char *text, char *to) {
    if (*text++ != '"') {
        return false;
    }
    while (*text != '"' && *text != '\0') {
        if (*text == '\\') {
            const uint32_t point = read_escape(&text);
            if (point == 0) {
                return false;
            }
            to = to != NULL ? write_utf8(to, point) : NULL;
        } else if (to != NULL) {
            *to++ = *text++;
        } else {
            text++;
        }
    }
    if (to != NULL) {
        *to = '\0';
    }
    return text[0] == '"' && text[1] == '\0';
}

// JSON's stricter form keeps text such as "007" and "1." from turning into numbers. People also
// type ".5".
static bool read_json_number(const char *text, eb_value *value) {
    const char *whole = text + (*text == '-');
    const size_t length = strspn(whole, digits);
    const char *rest = whole + length;
    double number = 0;
    if ((length == 0 && *rest != '.') || (length > 1 && *whole == '0') ||
        (*rest == '.' && strspn(rest + 1, digits) == 0) || !eb_parse_number(text, &number)) {
        return false;
    }
    errno = 0;
    const long long integer = strtoll(text, NULL, 10);
    *value = *rest == '\0' && errno == 0 ? eb_integer(integer) : eb_number(number);
    return true;
}

eb_value eb_parse_value(char *text) {
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
        return eb_bool(*text == 't');
    }
    eb_value value = eb_string(text);
    if (!read_json_number(text, &value) && unquote(text, NULL)) {
        unquote(text, text);
    }
    return value;
}

bool eb_looks_like_json(const char *text) {
    if (*text != '{' && *text != '[') {
        return false;
    }
    const char *first = text + 1 + strspn(text + 1, blanks);
    const char last = text[strlen(text) - 1];
    if (*text == '{') {
        return last == '}' && (*first == '"' || *first == '}');
    }
    return last == ']' &&
           (strspn(first, "\"{[]-0123456789") != 0 || strncmp(first, "true", 4) == 0 ||
            strncmp(first, "false", 5) == 0 || strncmp(first, "null", 4) == 0);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Levenshtein's distance, in which a change of case costs half as much as any other edit.
static size_t distance_between(const char *a, const char *b) {
    const size_t length = least(strlen(b), MAX_COMPARED);
    size_t costs[MAX_COMPARED + 1];
    for (size_t j = 0; j <= length; j++) {
        costs[j] = 2 * j;
    }
    for (size_t i = 0; i < MAX_COMPARED && a[i] != '\0'; i++) {
        size_t diagonal = costs[0];
        costs[0] += 2;
        for (size_t j = 0; j < length; j++) {
            const size_t change = a[i] == b[j] ? 0 : (a[i] ^ b[j]) == ('a' ^ 'A') ? 1 : 2;
            const size_t cost = least(diagonal + change, least(costs[j], costs[j + 1]) + 2);
            diagonal = costs[j + 1];
            costs[j + 1] = cost;
        }
    }
    return costs[length];
}

void eb_guess_offer(eb_guess *guess, const char *candidate) {
    const size_t distance = distance_between(guess->wanted, candidate);
    if (guess->best == NULL || distance < guess->distance) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

void eb_guess_tell(const eb_guess *guess, const char *what, char *message, size_t size) {
    if (guess->best != NULL) {
        snprintf(message, size, "unknown %s \"%.100s\" (the closest is \"%.100s\")", what,
                 guess->wanted, guess->best);
    } else {
        snprintf(message, size, "unknown %s \"%.100s\"", what, guess->wanted);
    }
}
