from annotation.models.loop import *
from annotation.models.people import *
from annotation.models.protection import *
from annotation.models.quality import *
from annotation.models.queue import *
from annotation.models.snapshots import *
from annotation.models.study import *
