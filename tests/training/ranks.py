import torch
from lightning import Callback


class RanksAgree(Callback):
    """Fails a run unless its ranks draw different batches and hold equal weights."""

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        weights = module.all_gather(torch.cat([parameter.flatten() for parameter in module.parameters()]))
        states = module.all_gather(batch.observation)
        assert len(weights) == 2
        assert torch.equal(*weights)
        assert not torch.equal(*states)
