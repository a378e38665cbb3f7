/// @file
/// Event tables: typed, one-way streams of rows between a server and its clients.
///
/// This page is the tour. An endpoint belongs to its bus's thread, and an observer may make every
/// call on it.
#ifndef EVENTBUS_TABLES_H
#define EVENTBUS_TABLES_H

// Declare each table once, in a header that both sides include.
//
//     EB_TABLE(Damage, "game.Damage", EB_TO_SERVER, (EB_ENTITY, target), (EB_F32, amount));
#include <eventbus/tables/table.h>

// Each side makes an endpoint. A frame starts with an advance, and ends with a flush.
//
//     eb_endpoint *server = eb_server_create(bus, &(eb_endpoint_desc){.admit = check_token});
//     eb_endpoint_advance(server, seconds);
//     eb_endpoint_flush(server);
#include <eventbus/tables/endpoint.h>

// One side pushes rows, and the other reads the frame's batch as columns.
//
//     eb_table_declare(client, Damage);
//     eb_push(client, Damage, .target = ogre, .amount = 15);
//
//     eb_table_declare(server, Damage);
//     Damage_rows hits = eb_rows(server, Damage);
//     for (size_t i = 0; i < hits.count; i++) {
//         hurt(hits.sender[i], hits.target[i], hits.amount[i]);
//     }
#include <eventbus/tables/rows.h>

// What only matters while it is fresh goes in an unreliable table, which never waits for a resend.
//
//     eb_table_declare(server, Position, .unreliable = true, .key = "who");

// Join the two in one process, over ENet with <eventbus/enet.h>, or by a transport of your own.
//
//     eb_loopback_connect(client, server, NULL, 0);
#include <eventbus/tables/transport.h>

#endif
