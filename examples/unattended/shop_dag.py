"""Makes shop.duckdb equal to the shop's database each night. For Airflow 3, with graphferry_task.py beside it."""

import os
from datetime import UTC, datetime, timedelta
from typing import Any

import graphferry_task
from airflow.exceptions import AirflowFailException
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG

CONFIG = os.environ.get("SHOP_CONFIG", "/etc/graphferry")
DATA = os.environ.get("SHOP_DATA", "/var/lib/graphferry")


def sync() -> dict[str, Any]:
    """What it returns is the task's XCom. The worker's environment has PGPASSWORD_FILE."""
    try:
        return graphferry_task.run(
            "copy",
            "@shop",
            f"{DATA}/shop.duckdb",
            f"--endpoints={CONFIG}/endpoints.yaml",
            f"--model={CONFIG}/model.yaml",
            "--mode=sync",
            "--lock-wait=30m",
            "--log-format=plain",
        )
    except graphferry_task.NeedsMendingError as error:
        raise AirflowFailException(str(error)) from None  # which Airflow does not retry


with DAG("shop", schedule="30 2 * * *", start_date=datetime(2026, 1, 1, tzinfo=UTC), catchup=False, max_active_runs=1):
    PythonOperator(
        task_id="sync",
        python_callable=sync,
        retries=3,
        retry_delay=timedelta(minutes=10),
        execution_timeout=timedelta(hours=4),
    )
