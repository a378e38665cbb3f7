// The header that declares a game's tables serves its C++ too.
#include <eventbus/eventbus.h>
#include <eventbus/tables.h>

#include <type_traits>

EB_TABLE(Shot, "test.Shot", EB_TO_CLIENTS, (EB_VEC3, at), (EB_TEXT, by, 8), (EB_U8, kind));
EB_TABLE(Beat, "test.Beat", EB_TO_CLIENTS);

EB_TABLE(Spot, "test.Spot", EB_TO_CLIENTS, (EB_ENTITY, who), (EB_BYTES, seal, 4));
static_assert(std::is_same_v<decltype(EB_TEXT), eb_kind>);

int main() {
    eb_bus *bus = eb_bus_create(nullptr);
    eb_endpoint *server = eb_server_create(bus, nullptr);
    eb_endpoint *client = eb_client_create(bus, nullptr);
    eb_table_declare(server, Shot, 2);
    eb_table_declare(server, Beat);
    eb_table_declare(server, Spot, 0, 0, 0, false, nullptr, true, "who");
    eb_table_declare(client, Spot);
    eb_table_declare(client, Shot);
    eb_table_declare(client, Beat);
    eb_loopback_connect(client, server, nullptr, 0);
    eb_endpoint_flush(client);
    eb_endpoint_advance(server, 0);

    eb_push(server, Shot, {1, 2, 3}, "ann", 4);
    eb_push_to(server, 1, Shot, {4, 5, 6});
    eb_push(server, Beat);
    const eb_user_id team[] = {1};
    eb_push_to_many(server, team, 1, Spot, 7, eb_blob_of("ab", 2));
    eb_push_except(server, 1, Spot, 8);
    eb_endpoint_flush(server);
    eb_endpoint_advance(client, 0);
    const Shot_rows shots = eb_rows(client, Shot);
    const bool arrived =
        shots.count == 2 && shots.at[1].z == 6 && shots.by[0][0] == 'a' && shots.kind[0] == 4 &&
        eb_rows(client, Beat).count == 1 && eb_columns_of(client, Spot).count == 1 &&
        eb_numbers(client, Spot, who)[0] == 7 && eb_rows(client, Spot).seal[0].size == 2;
    eb_bus_destroy(bus);
    return arrived ? 0 : 1;
}
