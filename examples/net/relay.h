// A bad link on loopback: it delays the UDP datagrams between a server and its clients, and drops
// some. Clients connect to the relay's port in place of the server's.
#ifndef RELAY_H
#define RELAY_H

#include <stddef.h>
#include <stdint.h>

typedef struct relay relay;

// Seconds on a steady clock, which all processes share.
double relay_now(void);

// `loss` is the share that is dropped each way. It gives NULL on an error, and prints why.
relay *relay_open(uint16_t server_port, size_t clients, double round_trip, double loss);
void relay_close(relay *self);
uint16_t relay_port(const relay *self);

// Passes datagrams on for this long, and at least once.
void relay_run(relay *self, double seconds);

#endif
