/// @file
/// A table's rows in C++.
#ifndef EVENTBUS_TABLES_ROWS_HPP
#define EVENTBUS_TABLES_ROWS_HPP

#include <eventbus/detail/cursor.hpp>
#include <eventbus/detail/tables.hpp>
#include <eventbus/event.hpp>
#include <eventbus/tables/rows.h>

namespace eb {

/// The fields of a row of the EB_TABLE `T`, without its sender: what a push takes. Each starts as
/// zero.
template <class T>
using Fields = typename decltype(detail::table_of<T>())::Values;

/// The descriptor of an EB_TABLE, for the C functions that take one. Any thread.
template <class T>
const eb_table *table_of() noexcept {
    return static_cast<const eb_table *>(detail::table_of<T>().descriptor);
}

/// The options of a table, as a chain: `eb::TableOptions().unreliable().key("who")`. See
/// eb_table_options.
class TableOptions {
public:
    /// Rows that may be pushed in a frame, per recipient.
    TableOptions &send_limit(uint32_t rows) noexcept { return options_.send_limit = rows, *this; }
    /// Rows that a server publishes in a frame, per sender.
    TableOptions &take_limit(uint32_t rows) noexcept { return options_.take_limit = rows, *this; }
    /// How many reliable rows a server lets each client be ahead.
    TableOptions &window(uint32_t rows) noexcept { return options_.window = rows, *this; }
    /// Also queue each published row on the bus, as an event at EB_WORLD.
    TableOptions &events(bool queued = true) noexcept { return options_.events = queued, *this; }
    /// As events(), but at the entity in this field.
    TableOptions &events_at(const char *field) noexcept {
        return options_.events_at = field, *this;
    }
    /// Rows may be lost, and so never wait for a lost datagram.
    TableOptions &unreliable(bool lossy = true) noexcept {
        return options_.unreliable = lossy, *this;
    }
    /// For each value of this field, the rows of an unreliable table only get newer.
    TableOptions &key(const char *field) noexcept { return options_.key = field, *this; }

    /// The C options.
    const eb_table_options &get() const noexcept { return options_; }

private:
    eb_table_options options_{};
};

/// One frame's batch of a table. It views the columns, and puts each row together as a `T` when it
/// is asked for. It and the rows' text last until the next advance, or until the table goes.
template <class T>
class Rows {
public:
    /// Views a batch of T's table.
    explicit Rows(const eb_columns &batch) noexcept : batch_(batch) {}

    /// How many rows it has.
    size_t size() const noexcept { return batch_.count; }
    /// Whether it has none.
    bool empty() const noexcept { return batch_.count == 0; }
    /// The row at an index below size(). On a client, its `sender` is 0.
    T operator[](size_t index) const noexcept {
        T row;
        row.sender = batch_.sender != nullptr ? batch_.sender[index] : 0;
        gather(row, index, std::make_index_sequence<15>{});
        return row;
    }
    /// For a range-for.
    detail::Cursor<Rows> begin() const noexcept { return {*this, 0}; }
    /// For a range-for.
    detail::Cursor<Rows> end() const noexcept { return {*this, size()}; }
    /// The C batch, which also has each row's order and frame.
    const eb_columns &get() const noexcept { return batch_; }

private:
    // Written out for each column that a table can have, so that only the loads in use remain.
    template <size_t... column>
    void gather(T &row, size_t index, std::index_sequence<column...>) const noexcept {
        (detail::read_cell<T, column>(batch_, index, row), ...);
    }

    eb_columns batch_;
};

} // namespace eb

#endif
