"""An LSTM's steps over packed sequences, with the gradient written out.

For a batch of a few words, torch's own spends most of its time on calls and not on arithmetic.
Here both directions take each step together, and all that is not recurrent is done once.
"""

from typing import Any

import torch
from torch import Tensor


class LastStates(torch.autograd.Function):
    """[direction, sequence, size] end states, of sequences that are sorted from the longest.

    `inputs` is [direction, row, 4 · size]: what each item adds to the gates, in torch's order.
    Step t has the next `sizes[t]` rows. `weights` is [direction, 4 · size, size].
    """

    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu", cast_inputs=torch.float32)
    def forward(ctx: Any, inputs: Tensor, weights: Tensor, sizes: list[int]) -> Tensor:
        gates, size = inputs.clone(), weights.shape[2]
        state, cell = inputs.new_zeros(2, 2, sizes[0], size)
        states_before, cells_before, outputs = inputs.new_empty(3, *inputs.shape[:2], size)
        for step, state_before, cell_before, output in _steps(
            sizes, gates, states_before, cells_before, outputs
        ):
            # The rows of a sequence that has ended keep their last values.
            live_state, live_cell = state[:, : step.shape[1]], cell[:, : step.shape[1]]
            state_before.copy_(live_state)
            cell_before.copy_(live_cell)
            write, keep, new, show = step.baddbmm_(live_state, weights.mT).chunk(4, 2)
            new.mul_(2)
            step.sigmoid_()
            new.mul_(2).sub_(1)  # tanh x = 2 σ(2x) − 1
            torch.tanh(live_cell.mul_(keep).addcmul_(write, new), out=output)
            torch.mul(show, output, out=live_state)
        ctx.save_for_backward(weights, gates, states_before, cells_before, outputs)
        ctx.sizes = sizes
        return state.clone()

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(ctx: Any, by_last: Tensor) -> tuple[Tensor, Tensor, None]:
        """`by_x` is the loss's gradient by x."""
        weights, gates, states_before, cells_before, outputs = ctx.saved_tensors
        write, keep, new, show = gates.chunk(4, 2)
        through_output = show * (1 - outputs.square())
        # Each gate's effect on the cell, or for the last on the state; the loop scales them.
        by_gates = gates * (1 - gates)
        by_write, by_keep, by_new, by_show = by_gates.chunk(4, 2)
        by_write.mul_(new)
        by_keep.mul_(cells_before)
        torch.mul(write, 1 - new.square(), out=by_new)
        by_show.mul_(outputs)

        by_state, by_cell = by_last.clone(), torch.zeros_like(by_last)
        for step, kept, through in reversed(_steps(ctx.sizes, by_gates, keep, through_output)):
            live_state, live_cell = by_state[:, : step.shape[1]], by_cell[:, : step.shape[1]]
            live_cell.addcmul_(live_state, through)
            step.mul_(torch.cat([live_cell, live_cell, live_cell, live_state], 2))
            live_cell.mul_(kept)
            live_state.copy_(step.bmm(weights))
        return by_gates, by_gates.mT.bmm(states_before), None


def _steps(sizes: list[int], *tensors: Tensor) -> list[tuple[Tensor, ...]]:
    """Each step's rows of every tensor."""
    return list(zip(*(tensor.split(sizes, 1) for tensor in tensors), strict=True))
