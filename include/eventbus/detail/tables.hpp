// From an EB_TABLE's row type to its table, and the hooks of an endpoint. None of this is API.
#ifndef EVENTBUS_DETAIL_TABLES_HPP
#define EVENTBUS_DETAIL_TABLES_HPP

#include <eventbus/detail/exceptions.hpp>
#include <eventbus/tables/rows.h>

#include <functional>

namespace eb::detail {

template <class T>
EB_DETAIL_INLINE auto table_of() noexcept {
    static_assert(!std::is_void_v<decltype(eb_detail_table(eb_detail_tag<T>{}))>,
                  "this type is not a table: declare it with EB_TABLE");
    return eb_detail_table(eb_detail_tag<T>{});
}

// Field 0 of a row is its sender, which has no column.
template <class T, size_t column>
EB_DETAIL_INLINE void read_cell(const eb_columns &batch, size_t index, T &row) noexcept {
    const eb_type *type = describe<T>();
    if (column + 1 < type->field_count) {
        const eb_field &field = type->fields[column + 1];
        memcpy(reinterpret_cast<char *>(&row) + field.offset,
               static_cast<const char *>(batch.columns[column]) + index * field.size, field.size);
    }
}

// Has the layout of a row, since no field is aligned more strictly than the sender.
template <class Values>
struct Row {
    eb_user_id sender;
    Values values;
};

// An exception from one of these is logged, and counts as 0.
struct EndpointHooks {
    std::function<eb_user_id(eb_applicant &)> admit;
    std::function<uint64_t(eb_address)> export_entity;
    std::function<eb_address(eb_user_id, uint64_t)> import_entity;
    eb_bus *bus = nullptr;
    bool ending = false; // The owner has gone, and so may have what the callables captured.

    // Points a description at those that are set.
    void describe(eb_endpoint_desc &desc) noexcept {
        desc.context = this;
        if (admit) {
            desc.admit = [](void *self, eb_applicant *applicant) {
                return ask(self, &EndpointHooks::admit, *applicant);
            };
        }
        if (export_entity) {
            desc.export_entity = [](void *self, eb_address entity) {
                return ask(self, &EndpointHooks::export_entity, entity);
            };
        }
        if (import_entity) {
            desc.import_entity = [](void *self, eb_user_id sender, uint64_t number) {
                return ask(self, &EndpointHooks::import_entity, sender, number);
            };
        }
    }

    template <class Hook, class... Arguments>
    static uint64_t ask(void *context, Hook hook, Arguments &...arguments) {
        auto *self = static_cast<EndpointHooks *>(context);
        uint64_t answer = 0;
        if (!self->ending) {
            contain(self->bus, nullptr, [&] { answer = (self->*hook)(arguments...); });
        }
        return answer;
    }

    bool end(eb_endpoint *endpoint) noexcept {
        ending = eb_endpoint_destroy(endpoint) != EB_OK;
        return !ending;
    }
};

} // namespace eb::detail

#endif
