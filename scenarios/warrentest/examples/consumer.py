"""A pika consumer that charges each order once, unless it is given --ack-first.

    warren serve pika.yaml --simulate checkout -- python3 consumer.py --ack-first
"""
import os
import signal
import sqlite3
import sys
import time

import pika

ACK_FIRST = "--ack-first" in sys.argv  # the bug

# The charges must outlast a crash, and not outlast the run.
database = sqlite3.connect(os.path.join(os.environ["WARREN_DIR"], "charges.db"), isolation_level=None)
database.execute("CREATE TABLE IF NOT EXISTS charges (number INTEGER PRIMARY KEY, message TEXT UNIQUE)")
warren = pika.BlockingConnection(pika.URLParameters(os.environ["WARREN_URL"] + "?heartbeat=0")).channel()


def report(rows):
    # A row that is reported twice, with the same `once`, is still one effect.
    for number, message in rows:
        warren.basic_publish("warren", "applied", message, pika.BasicProperties(headers={"once": number}))


def handle(channel, delivery, properties, body):
    if ACK_FIRST:
        channel.basic_ack(delivery.delivery_tag)
    time.sleep(0.02)  # the payment provider takes its time
    report(database.execute("INSERT OR IGNORE INTO charges (message) VALUES (?) RETURNING *", [properties.message_id]).fetchall())
    if not ACK_FIRST:
        channel.basic_ack(delivery.delivery_tag)


signal.signal(signal.SIGTERM, lambda *_: sys.exit())
report(database.execute("SELECT * FROM charges"))  # a crash may have come between a charge and its report
while True:
    try:
        channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
        channel.basic_qos(prefetch_count=10)
        channel.basic_consume("billing", handle)
        channel.start_consuming()
    except pika.exceptions.AMQPError:
        time.sleep(0.1)
