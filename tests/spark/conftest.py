"""One Spark session serves all tests. It listens on the loopback address only."""

import os
import sys

import pyspark
import pytest
from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"
# The jobs are tiny, so Java's optimizing compiler would only take the CPUs from them.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    # Spark's workers write their logs into its home, so it gets one of links.
    home = tmp_path_factory.mktemp("spark")
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(os.path.join(pyspark.__path__[0], name))
    os.environ.update(
        SPARK_HOME=str(home),
        SPARK_LOCAL_IP=LOOPBACK,
        SPARK_LOCAL_HOSTNAME=LOOPBACK,
        SPARK_LOCAL_DIRS=str(home / "local"),
        PYSPARK_PYTHON=sys.executable,
    )
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.extraJavaOptions": JAVA_OPTIONS,
        "spark.executor.extraJavaOptions": JAVA_OPTIONS,
        "spark.master.rest.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.locality.wait": "0",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.warehouse.dir": str(home / "warehouse"),
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        yield session
