// The tables of the game. The server and its clients include this one header.
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include <eventbus/tables.h>

EB_TABLE(Damage, "net.Damage", EB_TO_SERVER, (EB_ENTITY, target), (EB_F32, amount),
         (EB_BOOL, critical));
EB_TABLE(Health, "net.Health", EB_TO_CLIENTS, (EB_ENTITY, target), (EB_F32, left));

// The server declares this one unreliable. `time` lets a client work out how old a position is.
EB_TABLE(Position, "net.Position", EB_TO_CLIENTS, (EB_ENTITY, who), (EB_VEC3, at), (EB_F64, time));

// A client's own counts, sent once it has had every answer.
EB_TABLE(Tally, "net.Tally", EB_TO_SERVER, (EB_I32, sent), (EB_I32, received));
EB_TABLE(Age, "net.Age", EB_TO_SERVER, (EB_U16, milliseconds), (EB_U32, times));

#endif
