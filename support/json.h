#pragma once

#include <cmath>
#include <fmt/core.h>
#include <limits>
#include <nlohmann/json.hpp>

// JSON from outside. The library casts any number to an integer, whether or not it fits.
namespace taiga {

template <class T, class = void> struct CheckedSerializer : nlohmann::adl_serializer<T> {};

template <class T>
  requires(std::is_integral_v<T> && !std::is_same_v<T, bool>)
struct CheckedSerializer<T> : nlohmann::adl_serializer<T> {
  template <class Json> static void from_json(const Json& json, T& value) {
    using Limits = std::numeric_limits<T>;
    const auto number = json.template get<long double>(); // Which holds any 64 bits exactly.
    if (number != std::trunc(number) || number < Limits::min() || number > Limits::max()) {
      constexpr int number_overflow = 406;
      const std::string message = fmt::format("{} is not a whole number from {} to {}", json.dump(),
                                              +Limits::min(), +Limits::max());
      throw Json::out_of_range::create(number_overflow, message, &json);
    }
    value = static_cast<T>(number);
  }
};

template <class T>
  requires std::is_enum_v<T>
struct CheckedSerializer<T> : nlohmann::adl_serializer<T> {
  template <class Json> static void from_json(const Json& json, T& value) {
    value = T(json.template get<std::underlying_type_t<T>>());
  }
};

/// The object type is std::map for sorted keys, or nlohmann::ordered_map for the file's order.
template <template <class, class, class...> class Object>
using CheckedJson = nlohmann::basic_json<Object, std::vector, std::string, bool, std::int64_t,
                                         std::uint64_t, double, std::allocator, CheckedSerializer>;

/// The library copies and prints values recursively, so this drops what is nested more deeply than
/// anything that Taiga reads.
template <class Json> Json parse_json(std::string_view text, bool may_throw = true) {
  constexpr int max_depth = 16;
  return Json::parse(text, [](int depth, auto, auto&) { return depth < max_depth; }, may_throw);
}

/// On one line. Bytes that are not UTF-8 become U+FFFD, where the library would throw.
inline std::string to_text(const CheckedJson<std::map>& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace taiga
