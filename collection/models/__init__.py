from collection.models.lexicons import *
from collection.models.posts import *
from collection.models.samples import *
from collection.models.sources import *
from collection.models.takedowns import *
