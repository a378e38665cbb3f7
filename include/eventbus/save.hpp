/// @file
/// Saving a bus's data and loading it again, in C++.
///
///     eb::Buffer slot;
///     eb::save(bus, slot);
///     eb::load(bus, slot.bytes());
#ifndef EVENTBUS_SAVE_HPP
#define EVENTBUS_SAVE_HPP

#include <eventbus/eventbus.hpp>
#include <eventbus/save.h>

#include <functional>
#include <string_view>

namespace eb {

namespace detail {

// `char` is signed on some platforms only, and a save is the same on all.
template <class T>
constexpr bool is_saved_signed = std::is_signed_v<T> && !std::is_same_v<T, char>;

template <class T>
using SavedUnsigned = std::conditional_t<std::is_same_v<T, char>, unsigned char, T>;

} // namespace detail

/// Owns the bytes of a save or a recording. It can be moved, which leaves them in place.
class Buffer {
public:
    /// An empty one.
    Buffer() noexcept = default;
    /// Leaves `other` empty.
    Buffer(Buffer &&other) noexcept : buffer_(std::exchange(other.buffer_, {})) {}
    /// Frees the bytes that this one had, and leaves `other` empty.
    Buffer &operator=(Buffer &&other) noexcept {
        Buffer old(std::move(other));
        std::swap(buffer_, old.buffer_);
        return *this;
    }
    ~Buffer() { eb_buffer_free(&buffer_); }

    /// The bytes, until they are next written.
    std::string_view bytes() const noexcept { return {buffer_.bytes, buffer_.size}; }
    /// Drops the bytes, and keeps their memory.
    void clear() noexcept { buffer_.size = 0; }
    /// The C buffer.
    eb_buffer *get() noexcept { return &buffer_; }

private:
    eb_buffer buffer_{};
};

/// Writes a save to any output, such as eb_file_output(). See eb_save().
inline eb_status save(Bus &bus, eb_output output) noexcept {
    return eb_save(bus.get(), output, nullptr);
}

/// Writes a save in the place of what the buffer holds. After an error it holds what it did.
inline eb_status save(Bus &bus, Buffer &buffer) noexcept {
    // The output gets the whole save in one call, or nothing.
    const auto replace = [](void *context, const char *bytes, size_t size) {
        auto *into = static_cast<eb_buffer *>(context);
        const size_t old_size = std::exchange(into->size, 0);
        const eb_output append = eb_buffer_output(into);
        const bool written = append.write(append.context, bytes, size);
        into->size = written ? into->size : old_size;
        return written;
    };
    return save(bus, {replace, buffer.get()});
}

/// The options of load(), as a chain: `eb::LoadOptions().skip_unknown()`.
class LoadOptions {
public:
    /// Gives the address that an entity of the save has now. It must not call the bus, and an
    /// exception from it ends the program.
    LoadOptions &map(std::function<eb_address(eb_address)> renumber) noexcept {
        return map_ = std::move(renumber), *this;
    }
    /// Leave out, with a warning, the types and the sections that this bus does not know.
    LoadOptions &skip_unknown(bool skip = true) noexcept { return skip_unknown_ = skip, *this; }

    /// The C options, which point to these.
    eb_load_desc get() const noexcept {
        eb_load_desc desc{};
        desc.skip_unknown = skip_unknown_;
        desc.user = const_cast<LoadOptions *>(this);
        if (map_) {
            desc.map = [](void *self, eb_address saved) {
                return static_cast<const LoadOptions *>(self)->map_(saved);
            };
        }
        return desc;
    }

private:
    std::function<eb_address(eb_address)> map_;
    bool skip_unknown_ = false;
};

/// Replaces the bus's data with a save's, or after an error changes nothing. See eb_load().
inline eb_status load(Bus &bus, std::string_view bytes, const LoadOptions &options = {}) {
    const eb_load_desc desc = options.get();
    return detail::relay(bus.get(),
                         [&] { return eb_load(bus.get(), bytes.data(), bytes.size(), &desc); });
}

/// Says that T is no part of the game's state, so that saves leave it out. See eb_set_transient().
template <class T>
eb_status set_transient(Bus &bus, bool transient = true) noexcept {
    return eb_set_transient(bus.get(), detail::describe<T>()->name, transient);
}

/// Where a codec writes. It is valid until the codec returns.
class Saver {
public:
    /// Wraps the argument of a C hook.
    explicit Saver(eb_saver *saver) noexcept : saver_(saver) {}

    /// Writes a bool, a number or an enum.
    template <class Number,
              class = std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>>>
    void write(Number value) const noexcept {
        if constexpr (std::is_enum_v<Number>) {
            write(static_cast<std::underlying_type_t<Number>>(value));
        } else if constexpr (std::is_floating_point_v<Number>) {
            eb_write_number(saver_, static_cast<double>(value));
        } else if constexpr (detail::is_saved_signed<Number>) {
            eb_write_int(saver_, value);
        } else {
            eb_write_uint(saver_, static_cast<detail::SavedUnsigned<Number>>(value));
        }
    }
    /// Writes a string.
    void write(std::string_view text) const noexcept {
        eb_write_bytes(saver_, text.data(), text.size());
    }
    /// Writes an address, which a load may map.
    void write_address(eb_address address) const noexcept { eb_write_address(saver_, address); }
    /// The C saver.
    eb_saver *get() const noexcept { return saver_; }

private:
    eb_saver *saver_;
};

/// Where a codec reads. It is valid until the codec returns. After an error, every read gives zero
/// or an empty string, and the load fails.
class Loader {
public:
    /// Wraps the argument of a C hook.
    explicit Loader(eb_loader *loader) noexcept : loader_(loader) {}

    /// Reads what Saver::write() wrote for this type. A number that does not fit fails the load.
    template <class T>
    T read() const {
        if constexpr (std::is_enum_v<T>) {
            return static_cast<T>(read<std::underlying_type_t<T>>());
        } else if constexpr (std::is_floating_point_v<T>) {
            return static_cast<T>(eb_read_number(loader_));
        } else if constexpr (detail::is_saved_signed<T>) {
            const int64_t value = eb_read_int(loader_);
            if (static_cast<T>(value) != value) {
                eb_read_fail(loader_, EB_ERR_FORMAT, "a number is out of its type's range");
                return 0;
            }
            return static_cast<T>(value);
        } else if constexpr (std::is_integral_v<T>) {
            return static_cast<T>(eb_read_uint(loader_, static_cast<detail::SavedUnsigned<T>>(-1)));
        } else {
            size_t size = 0;
            const auto *bytes = static_cast<const char *>(eb_read_bytes(loader_, &size));
            return T(std::string_view(bytes, size));
        }
    }
    /// Reads what Saver::write_address() wrote, and maps it.
    eb_address read_address() const noexcept { return eb_read_address(loader_); }
    /// Reads a `size_t` that counts the items after it. It is safe to allocate by.
    size_t read_count() const noexcept { return eb_read_count(loader_); }
    /// The version that the codec had when it wrote.
    uint32_t version() const noexcept { return eb_read_version(loader_); }
    /// The C loader.
    eb_loader *get() const noexcept { return loader_; }

private:
    eb_loader *loader_;
};

/// Lets a type be saved that owns memory or holds a pointer. `Codec`, which may be T itself, has
/// `static void save(const T &, eb::Saver)` and `static T load(eb::Loader)`. An exception from
/// either fails the save or the load, and is logged. See eb_set_codec().
template <class T, class Codec = T>
eb_status set_codec(Bus &bus, uint32_t version = 0) noexcept {
    eb_codec codec{};
    codec.version = version;
    codec.write = [](void *, const void *event, eb_saver *saver) {
        detail::attempt([&] { Codec::save(*static_cast<const T *>(event), Saver(saver)); },
                        [&](eb_status status, const char *what) {
                            eb_write_fail(saver, status, "C++ exception: %s", what);
                        });
    };
    codec.read = [](void *, void *event, eb_loader *loader) {
        detail::attempt(
            [&] {
                const T *loaded = ::new (event) T(Codec::load(Loader(loader)));
                if (eb_read_status(loader) != EB_OK) {
                    loaded->~T();
                }
            },
            [&](eb_status status, const char *what) {
                eb_read_fail(loader, status, "C++ exception: %s", what);
            });
        return eb_read_status(loader);
    };
    return eb_set_codec(bus.get(), detail::describe_copying<T, detail::Copies::surely>(), &codec);
}

} // namespace eb

#endif
