// What tells two classes apart that have one event name and one size. None of this is API.
//
// It is a hash of the class's qualified name, without the parts that compilers spell in different
// ways. RTTI's name would not do, since a module that is built without RTTI has to agree.
#ifndef EVENTBUS_DETAIL_SIGNATURE_HPP
#define EVENTBUS_DETAIL_SIGNATURE_HPP

#include <eventbus/event.h>

namespace eb::detail {

template <class T>
constexpr const char *mention() noexcept {
#if defined(EB_DETAIL_GNU)
    return __PRETTY_FUNCTION__;
#else
    return __FUNCSIG__;
#endif
}

// The compiler's spelling of a type. It stands in a mention where `void` does in that of void.
template <class T>
constexpr std::string_view spelling_of() noexcept {
    const std::string_view sample = mention<void>();
    const std::string_view text = mention<T>();
    return text.substr(sample.find("void"), text.size() - sample.size() + 4);
}

constexpr uint64_t mix(uint64_t hash, uint64_t part) noexcept {
    return (hash ^ part) * 0x100000001b3;
}

constexpr uint64_t mix(uint64_t hash, std::string_view text) noexcept {
    for (const char letter : text) {
        hash = mix(hash, static_cast<unsigned char>(letter));
    }
    return mix(hash, text.size());
}

// Hashes the scopes and the name, without template arguments and the standard library's inline
// namespaces. An unnamed namespace counts as the file's name.
constexpr uint64_t hash_name(std::string_view name, std::string_view file) noexcept {
    uint64_t hash = 1;
    size_t start = 0;
    for (size_t at = 0, depth = 0; at <= name.size(); at++) {
        if (at == name.size() || (depth == 0 && name[at] == ':')) {
            std::string_view word = name.substr(start, at - start);
            word = word.substr(0, word.find('<'));
            const bool unnamed = word.find_first_of("({`") == 0;
            word = unnamed ? file : word.substr(word.rfind(' ') + 1); // MSVC says `struct`.
            hash = word.empty() || word.substr(0, 2) == "__" ? hash : mix(hash, word);
            start = at + 1;
        } else {
            depth = depth + (name[at] == '<') - (name[at] == '>');
        }
    }
    return hash;
}

template <class T>
constexpr uint64_t hash_type(std::string_view file) noexcept;

template <class T>
struct ArgumentsOf {
    static constexpr uint64_t mixed(uint64_t hash, std::string_view) noexcept { return hash; }
};

template <template <class...> class Template, class... Arguments>
struct ArgumentsOf<Template<Arguments...>> {
    static constexpr uint64_t mixed(uint64_t hash,
                                    [[maybe_unused]] std::string_view file) noexcept {
        return ((hash = mix(hash, hash_type<std::remove_cv_t<Arguments>>(file))), ..., hash);
    }
};

template <class T>
constexpr uint64_t hash_type([[maybe_unused]] std::string_view file) noexcept {
    if constexpr (std::is_class_v<T> || std::is_union_v<T> || std::is_enum_v<T>) {
        return ArgumentsOf<T>::mixed(hash_name(spelling_of<T>(), file), file);
    } else if constexpr (std::is_pointer_v<T>) {
        return mix(hash_type<std::remove_cv_t<std::remove_pointer_t<T>>>(file), "*");
    } else {
        return kind_of<T>();
    }
}

struct Signature {
    char text[17];
};

// `path` is that of the file which declares the event.
template <class T>
constexpr Signature sign(std::string_view path) noexcept {
    Signature signature{};
    const uint64_t hash = hash_type<T>(path.substr(path.find_last_of("/\\") + 1));
    for (size_t i = 0; i + 1 < sizeof signature.text; i++) {
        signature.text[i] = "0123456789abcdef"[hash >> 4 * i & 15];
    }
    return signature;
}

} // namespace eb::detail

#endif
