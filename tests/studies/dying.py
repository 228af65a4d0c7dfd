import os

from lightning import Callback


class Die(Callback):
    def on_train_start(self, trainer, module):
        os._exit(9)
