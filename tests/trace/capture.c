#include "capture.h"

static char text[1 << 20];
static size_t used;

static bool append(void *context, const char *bytes, size_t size) {
    (void)context;
    if (size >= sizeof text - used) {
        return false;
    }
    memcpy(text + used, bytes, size);
    used += size;
    text[used] = '\0';
    return true;
}

eb_output capture(void) {
    used = 0;
    text[0] = '\0';
    return (eb_output){append, NULL};
}

const char *captured(void) {
    return text;
}

static bool refuse(void *calls, const char *bytes, size_t size) {
    (void)bytes, (void)size;
    ++*(size_t *)calls;
    return false;
}

eb_output refusal(size_t *calls) {
    return (eb_output){refuse, calls};
}
