#include "relay.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_DATAGRAM = 1500, SOCKET_BUFFER = 4 << 20 };

typedef struct delayed {
    struct delayed *next;
    double due;
    int socket;
    uint16_t port;
    size_t size;
    uint8_t bytes[];
} delayed;

// Socket 0 faces the clients. Each client has another, so that the server can tell them apart.
struct relay {
    uint16_t server_port;
    double delay;
    double loss;
    uint64_t random;
    delayed *oldest;
    delayed *newest;
    size_t count;
    size_t capacity;
    uint16_t *client_ports;
    struct pollfd sockets[];
};

double relay_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct sockaddr_in on_loopback(uint16_t port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static bool add_socket(relay *self, uint16_t client_port) {
    const struct sockaddr_in own = on_loopback(0);
    const int made = socket(AF_INET, SOCK_DGRAM, 0);
    if (made < 0 || bind(made, (const struct sockaddr *)&own, sizeof own) != 0 ||
        fcntl(made, F_SETFL, O_NONBLOCK) != 0) {
        perror("the relay has no socket");
        if (made >= 0) {
            close(made);
        }
        return false;
    }
    setsockopt(made, SOL_SOCKET, SO_RCVBUF, &(int){SOCKET_BUFFER}, sizeof(int));
    self->client_ports[self->count] = client_port;
    self->sockets[self->count++] = (struct pollfd){.fd = made, .events = POLLIN};
    return true;
}

relay *relay_open(uint16_t server_port, size_t clients, double round_trip, double loss) {
    relay *self = malloc(sizeof *self + (clients + 1) * (sizeof(struct pollfd) + sizeof(uint16_t)));
    if (self == NULL) {
        perror("the relay has no memory");
        return NULL;
    }
    *self = (relay){server_port, round_trip / 2, loss, .random = 1, .capacity = clients + 1};
    self->client_ports = (uint16_t *)(void *)(self->sockets + self->capacity);
    if (!add_socket(self, 0)) {
        free(self);
        return NULL;
    }
    return self;
}

static void drop_oldest(relay *self) {
    delayed *oldest = self->oldest;
    self->oldest = oldest->next;
    free(oldest);
}

void relay_close(relay *self) {
    while (self != NULL && self->oldest != NULL) {
        drop_oldest(self);
    }
    while (self != NULL && self->count != 0) {
        close(self->sockets[--self->count].fd);
    }
    free(self);
}

uint16_t relay_port(const relay *self) {
    struct sockaddr_in own = {0};
    getsockname(self->sockets[0].fd, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    return ntohs(own.sin_port);
}

static void hold(relay *self, int socket, uint16_t port, const uint8_t *bytes, size_t size) {
    self->random = self->random * 6364136223846793005U + 1442695040888963407U;
    const bool lost = (double)(self->random >> 32) < self->loss * 0x1p32;
    delayed *held = lost ? NULL : malloc(sizeof *held + size);
    if (held != NULL) {
        *held = (delayed){NULL, relay_now() + self->delay, socket, port, size};
        memcpy(held->bytes, bytes, size);
        *(self->oldest != NULL ? &self->newest->next : &self->oldest) = held;
        self->newest = held;
    }
}

static void read_socket(relay *self, size_t place) {
    uint8_t bytes[LARGEST_DATAGRAM];
    struct sockaddr_in from = {0};
    for (ssize_t size;
         (size = recvfrom(self->sockets[place].fd, bytes, sizeof bytes, 0, (struct sockaddr *)&from,
                          &(socklen_t){sizeof from})) > 0;) {
        if (place != 0) {
            hold(self, self->sockets[0].fd, self->client_ports[place], bytes, (size_t)size);
            continue;
        }
        size_t client = 1;
        while (client < self->count && self->client_ports[client] != ntohs(from.sin_port)) {
            client++;
        }
        if (client < self->count ||
            (client < self->capacity && add_socket(self, ntohs(from.sin_port)))) {
            hold(self, self->sockets[client].fd, self->server_port, bytes, (size_t)size);
        }
    }
}

void relay_run(relay *self, double seconds) {
    const double end = relay_now() + seconds;
    int wait_ms = 0;
    do {
        poll(self->sockets, (nfds_t)self->count, wait_ms);
        for (size_t i = 0; i < self->count; i++) {
            if (self->sockets[i].revents != 0) {
                read_socket(self, i);
            }
        }
        for (const double now = relay_now(); self->oldest != NULL && self->oldest->due <= now;
             drop_oldest(self)) {
            const struct sockaddr_in to = on_loopback(self->oldest->port);
            sendto(self->oldest->socket, self->oldest->bytes, self->oldest->size, 0,
                   (const struct sockaddr *)&to, sizeof to);
        }
        wait_ms = 1;
    } while (relay_now() < end);
}
