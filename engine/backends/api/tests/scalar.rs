//! The suite's own operands must suit the reference, whose assertions check every shape and ring.

bezel_backend::operation_suite!(scalar, |_| bezel_backend::scalar::Scalar);
