"""What the server makes of an expression: names, types, overloads, inlining and constant folding."""
