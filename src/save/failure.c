#include "save/failure.h"

#include <stdio.h>

void eb_failure_set(eb_failure *self, eb_status status, const char *event, const char *format,
                    va_list arguments) {
    if (self->status == EB_OK) {
        self->status = status < 0 ? status : EB_ERR_ARGUMENT;
        snprintf(self->event, sizeof self->event, "%s", event != NULL ? event : "");
        vsnprintf(self->cause, sizeof self->cause, format, arguments);
    }
}

eb_status eb_failure_log(eb_bus *bus, const eb_failure *self) {
    if (self->status == EB_OK) {
        return EB_OK;
    }
    const eb_failure kept = *self;
    return eb_log(bus, kept.status, kept.event[0] != '\0' ? kept.event : NULL, EB_WORLD, "%s",
                  kept.cause);
}
