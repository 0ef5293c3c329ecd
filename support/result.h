#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace taiga {

/// A failure that a user caused or can act on, in words fit to show them.
struct Error {
  std::string message;
};

/// A value, or the reason why there is none.
template <class T> class [[nodiscard]] Result {
public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<T>(state_); }
  const T& operator*() const { return std::get<T>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<Error>(state_); }

private:
  std::variant<T, Error> state_;
};

/// The result of a step that produces nothing: empty on success.
using MaybeError = std::optional<Error>;

} // namespace taiga
