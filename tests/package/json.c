// An outside program on the JSON adapter. It succeeds if a scene's entity can be found by its name.
#include <eventbus/json.h>

int main(void) {
    static const char text[] = "{\"entities\": [{\"id\": 1, \"name\": \"Door\"}]}";
    eb_scene *scene = eb_scene_create(NULL);
    eb_scene_read(scene, "outside", text, sizeof text - 1);
    const eb_address door = eb_wires_find(eb_scene_wires(scene), EB_WORLD, "Door");
    eb_scene_destroy(scene);
    return door != EB_WORLD ? 0 : 1;
}
