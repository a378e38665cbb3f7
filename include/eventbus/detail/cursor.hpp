// The iterator of a view whose items are made on demand, by index. None of this is API.
#ifndef EVENTBUS_DETAIL_CURSOR_HPP
#define EVENTBUS_DETAIL_CURSOR_HPP

#include <cstddef>
#include <iterator>

namespace eb::detail {

// It holds a copy of the view, so it may outlive a temporary one.
template <class View>
struct Cursor {
    using iterator_category = std::input_iterator_tag;
    using value_type = decltype(std::declval<const View &>()[0]);
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = value_type;

    View view;
    size_t index;

    value_type operator*() const noexcept { return view[index]; }
    Cursor &operator++() noexcept { return ++index, *this; }
    Cursor operator++(int) noexcept { return {view, index++}; } // NOLINT(cert-dcl21-cpp)
    bool operator==(const Cursor &other) const noexcept { return index == other.index; }
    bool operator!=(const Cursor &other) const noexcept { return index != other.index; }
};

} // namespace eb::detail

#endif
