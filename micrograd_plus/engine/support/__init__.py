"""What the engine leans on. None of it is needed to understand how a gradient is computed.

protocols, number, pickling              what Python expects of a node: comparing and copying
in_place, targets                        `+=` and its kin
numpy_protocol, closures                 what NumPy expects, and what programs for micrograd expect
mode, origin                             no_grad and detach
totals, edges                            ways for the backward pass to add up its shares
stale, faults, names                     gradients that cannot be trusted, and messages about them
convert                                  users' data
"""
