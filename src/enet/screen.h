// Checks each UDP datagram of a link before ENet sees it. ENet acknowledges what it takes, so this
// is the last moment at which a changed datagram can count as lost, and be sent again.
#ifndef EB_ENET_SCREEN_H
#define EB_ENET_SCREEN_H

#include "link.h"

// A host's `intercept`.
int ENET_CALLBACK eb_screen_datagram(ENetHost *host, ENetEvent *event);

#endif
